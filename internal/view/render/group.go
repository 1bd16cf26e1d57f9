package render

// group is the items that share a key.
type group[K comparable, T any] struct {
	key   K
	items []T
}

// groupBy keeps the order in which the keys first come.
func groupBy[K comparable, T any](items []T, key func(T) K) []group[K, T] {
	var groups []group[K, T]
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, has := index[k]; !has {
			index[k] = len(groups)
			groups = append(groups, group[K, T]{key: k})
		}
		groups[index[k]].items = append(groups[index[k]].items, item)
	}
	return groups
}
