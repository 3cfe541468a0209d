"""Tables of game text. Keys, order, layout and existing translations stay as they are."""
