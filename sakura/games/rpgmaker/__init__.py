"""RPG Maker MV and MZ."""
