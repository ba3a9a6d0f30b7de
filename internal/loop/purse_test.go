package loop

import (
	"context"
	"fmt"
	"sync"
	"testing"
)

func TestRunsTogetherNeverSpendMoreThanThePurseHolds(t *testing.T) {
	p := newLocalPurse(func() budget { return budget{1, 8} })
	spent := make([]float64, 8)
	var runs sync.WaitGroup
	for i := range spent {
		runs.Go(func() {
			id := fmt.Sprint(i)
			for p.Settle(id, 0); ; p.Settle(id, spent[i]) {
				granted := p.Reserve(t.Context(), id, 0.25, i == 0)
				spent[i] += min(granted, 1.0/64)
				if granted == 0 {
					p.Settle(id, spent[i])
					return
				}
			}
		})
	}
	runs.Wait()
	total := 0.0
	for _, usd := range spent {
		total += usd
	}
	if total != 1 {
		t.Errorf("they spent $%v of $1", total)
	}
}

func TestAStopEndsTheWaitForThePurse(t *testing.T) {
	p := newLocalPurse(func() budget { return budget{1, 2} })
	p.Settle("first", 0)
	p.Reserve(t.Context(), "first", 1, false)
	ctx, stop := context.WithCancel(t.Context())
	go stop()
	if granted := p.Reserve(ctx, "second", 1, false); granted != 0 {
		t.Errorf("$%v was granted twice", granted)
	}
}
