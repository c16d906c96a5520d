package state

// OpenExpiringLeases opens leases as they are on an outside bus.
var OpenExpiringLeases = openLeases
