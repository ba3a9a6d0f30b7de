// Package pause is time.Sleep for work that can be cancelled.
package pause

import (
	"context"
	"time"
)

// For returns after that time, or with the context's error once that has ended.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
