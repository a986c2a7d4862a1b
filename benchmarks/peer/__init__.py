"""tfkg beside RecBole. Each measurement is a process of its own, in its library's environment."""
