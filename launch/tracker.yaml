# The node's parameters at their defaults. Copy this file and pass it as params_file:=...
/**:
  ros__parameters:
    initial_bbox: ""                 # "X,Y,W,H" or [X, Y, W, H]: the target in the first frame
    model: ""                        # a model folder; empty for the shipped model
    engine: auto                     # tensorrt, cuda, cpu or an engine file
    threads: 1
    search_size: 0                   # 160 or 320; 0 for the model's choice
    mode: full                       # or paper: corner head alone, no motion, no recovery
    autostart: true                  # false: wait for a lifecycle manager

    # These can be changed while the node runs.
    template_update_interval: 200    # frames; 0 for no update of any template
    template_update_threshold: 0.5
    return_confidence: 0.0           # to take a LOST target back; 0 for the model's own
    search_timeout: 0.0              # seconds unseen before the search ends; 0 for never
    horizontal_fov: 0.0              # degrees, for a bearing without a calibration; 0 for none
    image_timeout: 0.5               # seconds an image may be overdue before LOST; 0 for never
    frozen_timeout: 1.0              # seconds of a still picture before LOST; 0 for never
    min_rate: 0.0                    # Hz, below which /diagnostics warns
    debug_rate: 5.0                  # Hz
    debug_width: 480                 # pixels
