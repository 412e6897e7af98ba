"""One learner for each method of classifying road."""
