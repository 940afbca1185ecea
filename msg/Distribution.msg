# Labels in lower snake case, likeliest first, and the score of each, from 0 to 1.
string[] labels
float32[] scores
