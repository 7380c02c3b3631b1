int beside(void) { return 0; }
