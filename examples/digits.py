"""scikit-learn's handwritten digits, with no arguments, and with a class that comes later."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import htmrs

digits = load_digits()
X, X_test, y, y_test = train_test_split(digits.images, digits.target, test_size=0.5, random_state=0)

model = htmrs.ImageClassifier().fit(X[y < 9], y[y < 9])
print(f"Digits 0 to 8: {model.score(X_test[y_test < 9], y_test[y_test < 9]):.1%}")

model.partial_fit(X[y == 9], y[y == 9])
print(f"All ten, after learning 9 by itself: {model.score(X_test, y_test):.1%}")
