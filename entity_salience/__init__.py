"""Knowledge base, linking, hypernyms, salience features and model."""
