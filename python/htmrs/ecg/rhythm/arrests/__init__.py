"""Fibrillation, asystole, artefact and a loose lead: what is not a series of beats."""
