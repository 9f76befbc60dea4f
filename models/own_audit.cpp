// Tells the checker to audit the primitives' sites in this program, and not to take them as proved
// from the ledger that this program makes.
extern "C" void fencepost_audits_primitives() {}
