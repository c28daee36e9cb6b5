"""Steps, a run, its work folder and its scratch folder."""
