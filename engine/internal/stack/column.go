package stack

// column is a list that may grow to millions without ever being copied whole. That would leave
// as much garbage as it holds, and stall every goroutine while a collection waits for the copy.
type column[T any] struct {
	full [][]T
	last []T
}

const columnChunk = 1 << 12

func (c *column[T]) add(element T) {
	if len(c.last) == columnChunk {
		c.full, c.last = append(c.full, c.last), make([]T, 0, columnChunk)
	}
	c.last = append(c.last, element)
}

func (c *column[T]) len() int { return len(c.full)*columnChunk + len(c.last) }

func (c *column[T]) at(index int) *T {
	if chunk := index / columnChunk; chunk < len(c.full) {
		return &c.full[chunk][index%columnChunk]
	}
	return &c.last[index-len(c.full)*columnChunk]
}
