"""What `calibrate` reads beyond `constrain`: the parts, the default and the outputs to predict."""
