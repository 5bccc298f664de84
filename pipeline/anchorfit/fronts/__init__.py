"""The command, DVC and MLflow. Nothing outside this package imports Hydra, DVC or MLflow."""
