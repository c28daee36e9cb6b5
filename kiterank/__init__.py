"""What runs on the Master: pipelines of steps, the engines that run them, and the tools around them."""
