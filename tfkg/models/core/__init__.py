"""What all models are built on."""
