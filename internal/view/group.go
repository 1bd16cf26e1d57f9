package view

// Group is the items that share a key.
type Group[K comparable, T any] struct {
	Key   K
	Items []T
}

// GroupBy keeps the order in which the keys first come.
func GroupBy[K comparable, T any](items []T, key func(T) K) []Group[K, T] {
	var groups []Group[K, T]
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, has := index[k]; !has {
			index[k] = len(groups)
			groups = append(groups, Group[K, T]{Key: k})
		}
		groups[index[k]].Items = append(groups[index[k]].Items, item)
	}
	return groups
}
