"""The divisive EM color tree of Mohr and Zachmann, with a file for each step of the paper."""
