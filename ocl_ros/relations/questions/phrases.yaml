# The phrases that a question is made of, by their part and meaning. The longest match wins.
opener:
  count: [how many, how many of, count, number of, the number of, what is the number of]
  where: [where, find, locate, show, show me, point to, select, choose, pick]
  which: [which, what, which of, list, name]
  who: [who]
  exists: [do you see, can you see, have you seen, do we have, do you have]
  distance: [how far, how far away, how far apart, how close, what is the distance between]
  room: [what room, which room, what kind of room, what type of room, what sort of room,
         what is this room, what is this place, what is the room, where am i, where are we, where are you]
  changed: [what changed, what has changed, has anything changed, did anything change]
  appeared: [what appeared, what has appeared, what is new]
  moved: [what moved, what has moved, what was moved, has anything moved, did anything move]
  gone: [what is gone, what has gone, what is missing, what disappeared, what has disappeared]
relation:
  "on": ["on", on top, on top of, on its top, upon, atop]
  supporting: [supporting, holding, carrying]
  above: [above, over]
  under: [under, underneath, below, beneath]
  inside: [in, inside, inside of, within]
  near: [near, near to, close to, next to, beside, by, nearby]
  far: [far from, far away from]
  left_of: [left of, to the left of, on the left of, on the left side of, to the left side of]
  right_of: [right of, to the right of, on the right of, on the right side of, to the right side of]
  in_front_of: [in front of, ahead of]
  behind: [behind, on the back of, at the back of, in back of]
  facing: [facing, faces, face, looking at, looks at, turned to, turned towards]
  seated_at: [at, around, round]
  same_group: [in the same group as, grouped with]
  between: [between, in between, in the middle of, in the center of, in the centre of]
side:  # of the robot
  left_of: [on your left, to your left, on my left, to my left]
  right_of: [on your right, to your right, on my right, to my right]
rank:
  nearest: [nearest, closest, nearer, closer]
  farthest: [farthest, furthest, farther, further, farthest away, furthest away]
article:
  the: [the, this, that, these, those, your, my]
  any: [a, an, any, some, of the, any of the, one of the]
  all: [all, all the, all of the, each, every]
thing:
  one: [thing, object, item, one]
  many: [things, objects, items, anything, something]
robot:
  robot: [me, i, you, we, us, robot]
here:
  here: [here, in here, in this room, in the room, of the room, does this room have, does the room have]
viewpoint:
  before: [looking at the front of, facing the front of]
  after: [from the side you sit on it]
  looking: [looking]
be:
  be: [is, are, am, does, do]
relative:
  relative: [that is, that are, which is, which are, who is, who are]
with:
  with: [with, has, have, that has, that have]
to:
  to: [to, from]
and:
  and: [and]
it:
  it: [it, them]
filler:
  filler: [please, there, tell me, can you tell me, could you tell me, can you, could you, do you know, now,
           right now, currently, in total, altogether, located, placed, lying, sitting, sits, seated,
           standing, hanging, can i find, in the scene, in the map]
