package race

// Run is neighbouring bytes of a page that one site was the last to write, or else to read.
type Run struct {
	At, End int
	// Access is the stamp of the first byte.
	Access Stamp
	Writes bool
}

// EachRun visits the bytes that were accessed, in order.
func (s *Shadow) EachRun(visit func(Run)) {
	s.spellOut()
	var run Run
	for cell := 0; cell<<s.shift < s.size; cell++ {
		access, writes := s.lastAccess(cell)
		at, end := cell<<s.shift, min((cell+1)<<s.shift, s.size)
		if access != 0 && run.Access != 0 && access.site() == run.Access.site() && writes == run.Writes {
			run.End = end
			continue
		}
		if run.Access != 0 {
			visit(run)
		}
		run = Run{at, end, access, writes}
	}
	if run.Access != 0 {
		visit(run)
	}
}

func (s *Shadow) lastAccess(cell int) (access Stamp, writes bool) {
	if access = stampAt(s.writes, cell); access != 0 {
		return access, true
	}
	if access = stampAt(s.updates.latest, cell); access != 0 {
		return access, true
	}
	return stampAt(s.reads.latest, cell), false
}
