"""Works out the conditions of claims and switches."""
