"""C for microcontrollers, in floating or fixed point, checked against Python."""
