"""Sources of symbols on which sequence memory is measured."""
