# One update of the context. docs/context.md lists the chunk types, and how to add your own.
nothing to go on: |
  =g> isa task step start percept blank
  ==> =g> isa task step decided room unknown certainty unsure

attend to the most central object: |
  =g> isa task step start percept scene
  ==> =g> isa task step attend
  +retrieval> isa exemplar

attend to the next: |
  =g> isa task step attend
  =retrieval> isa exemplar
  ?retrieval> state free
  ==> +retrieval> isa exemplar

recall rooms like this one: |
  =g> isa task step attend
  ?retrieval> state error
  ==> =g> isa task step recall
  +retrieval> isa blend

name the room: |
  =g> isa task step recall
  =retrieval> isa blend room =room certainty =certainty
  ?retrieval> state free
  ==> =g> isa task step decided room =room certainty =certainty
  ~retrieval>

nothing like it comes to mind: |
  =g> isa task step recall
  ?retrieval> state error
  ==> =g> isa task step decided room unknown certainty unsure

where might the goal be: |
  =g> isa task step decided find =label find ~nothing
  ==> =g> isa task step seek
  +retrieval> isa place reason goal label =label

what is missing or in doubt: |
  =g> isa task step decided find nothing
  ==> =g> isa task step check
  +retrieval> isa place reason doubt

ask to look: |
  =g> isa task step ~done
  =retrieval> isa place reason =reason
  ?retrieval> state free
  ==> =g> isa task step done look =reason
  ~retrieval>

explore for the goal: |
  =g> isa task step seek
  ?retrieval> state error
  ==> =g> isa task step explore
  +retrieval> isa place reason unseen

explore to be sure of the room: |
  =g> isa task step check certainty unsure
  ?retrieval> state error
  ==> =g> isa task step explore
  +retrieval> isa place reason unseen
