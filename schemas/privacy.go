package schemas

// SeesAll reports whether the caller also sees what is private to others, as a tenant's admins do.
func (c Caller) SeesAll() bool { return !c.ReportOnly && c.Role.Covers(RoleAdmin) }

// Sees reports whether the caller may know of something of the tenant's that belongs to owner. To one who
// may not, it is a thing that never was.
func (c Caller) Sees(owner string, private bool) bool {
	return !private || owner == c.User || c.SeesAll()
}

// SeesRun is Sees for a run.
func (c Caller) SeesRun(r *Run) bool { return c.Sees(r.User, r.Private) }

// For returns the filter without the runs that the caller may not see.
func (f RunFilter) For(c Caller) RunFilter {
	if !c.SeesAll() {
		f.Onlooker = &c.User
	}
	return f
}
