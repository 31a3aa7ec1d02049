"""Every key derived again, by minimising or refitting, without ridgelib's solvers or the lessons' formulas.

Each lesson has a module, with a function for each answer, practices included, under the answer's name.
It gets the givens that it names, as floats, and returns:

- for a number, a vector or a truth, the value;
- for a formula, a function of its symbols;
- for a choice, whether each option is true, by words that only that option's text has, blanks unfilled.

The function for an answer that is itself a function is another way to write it.
"""
