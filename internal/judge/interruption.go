package judge

import (
	"context"
	"fmt"
)

// Interruption is why a run ended early, or nil.
func Interruption(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return fmt.Errorf("not finished: %w", context.Cause(ctx))
}
