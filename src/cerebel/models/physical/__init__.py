"""Short sums of physical terms: friction signs, sines of angles, derivatives, and their products."""
