package trial

func (k *Kernel) syncsGrid() bool { return k.Entry.SyncsGrid() }
