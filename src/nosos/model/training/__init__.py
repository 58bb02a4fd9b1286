"""From records to a stage of learning."""
