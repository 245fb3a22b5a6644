# The node's parameters at their defaults. Copy this file and pass it as params_file:=...
/**:
  ros__parameters:
    initial_bbox: ""                 # "X,Y,W,H" or [X, Y, W, H]: the target in the first frame
    model: ""                        # a model folder; empty for the shipped model
    engine: auto
    threads: 1
    mode: full                       # or paper: corner head alone, no motion, no recovery
    template_update_interval: 200    # frames; 0 for no online template
    template_update_threshold: 0.5
