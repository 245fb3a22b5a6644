"""Model-labelled boxes for training, made by SAM 2.1 from your own footage."""
