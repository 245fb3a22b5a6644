"""ParallelTracker (Remote Sensing 2023, doi 10.3390/rs15102544), one module per part."""
