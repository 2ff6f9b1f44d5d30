"""What Meng et al. report in "Discriminative Topic Mining via Category-Name Guided Text Embedding"
(WWW 2020). Each tuple of figures follows `TASKS`."""

TASKS = ("NYT-Location", "NYT-Topic", "Yelp-Food", "Yelp-Sentiment")

# By data set, and by its file of names or its column of labels.
NEAREST_TASK = {
    ("nyt", "locations.txt"): "NYT-Location",
    ("reuters", "places"): "NYT-Location",
    ("yelp", "food.txt"): "Yelp-Food",
    ("yelp", "senti.txt"): "Yelp-Sentiment",
    ("imdb", "sentiment"): "Yelp-Sentiment",
}
USUAL_TASK = "NYT-Topic"

# Table 2, the row of CatE.
TERMS = {
    "britain": "england, london, britons, scottish, great britain",
    "canada": "ontario, toronto, quebec, montreal, ottawa",
    "education": "educational, schools, higher education, secondary education, teachers",
    "politics": "political, international politics, liberalism, political philosophy, geopolitics",
    "burger": "burgers, cheesburger, hamburger, burger king, smash burger",
    "desserts": "dessert, pastries, cheesecakes, scones, ice cream",
    "good": "delicious, mindful, excellent, wonderful, faithful",
    "bad": "sickening, nasty, dreadful, freaks, cheapskates",
}

# Table 3: topic coherence and MACC.
MINING = {
    "LDA": ((0.007, 0.489), (0.027, 0.744), (-0.033, 0.213), (-0.197, 0.350)),
    "Seeded LDA": ((0.024, 0.168), (0.031, 0.456), (0.016, 0.188), (0.049, 0.223)),
    "TWE": ((0.002, 0.171), (-0.011, 0.289), (0.004, 0.688), (-0.077, 0.748)),
    "Anchored CorEx": ((0.029, 0.190), (0.035, 0.533), (0.025, 0.313), (0.067, 0.250)),
    "Labeled ETM": ((0.032, 0.493), (0.025, 0.889), (0.012, 0.775), (0.026, 0.852)),
    "CatE": ((0.049, 0.972), (0.048, 0.967), (0.034, 0.913), (0.086, 1.000)),
}

# Table 4: micro-F1 and macro-F1.
CLASSIFICATION = {
    "Word2Vec": ((0.533, 0.467), (0.588, 0.695), (0.540, 0.528), (0.723, 0.715)),
    "GloVe": ((0.521, 0.455), (0.563, 0.688), (0.515, 0.503), (0.720, 0.711)),
    "fastText": ((0.543, 0.485), (0.575, 0.693), (0.544, 0.529), (0.738, 0.743)),
    "BERT": ((0.301, 0.288), (0.328, 0.451), (0.330, 0.404), (0.695, 0.674)),
    "CatE": ((0.655, 0.613), (0.611, 0.739), (0.656, 0.648), (0.838, 0.836)),
}

# Table 5: accuracy on BLESS, from 2.4 billion tokens of Wikipedia.
ENTAILMENT = {"Frequency": 0.659, "SLQS": 0.861, "Vec-Norm": 0.562, "CatE": 0.895}
