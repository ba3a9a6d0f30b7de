package event

import "slices"

// workerRequest is a worker's open request.
type workerRequest struct {
	items   []string
	request *ModelRequested
}

// addWorkers counts what workers spend as the run's own. It changes no list in place, as a preview shares them.
func (t *Tally) addWorkers(e Event) {
	r := &t.receipt
	switch b := e.Body.(type) {
	case *RunResumed, *RunEnded:
		for _, lost := range t.workerRequests {
			t.charge(e.Time, lost.request.Model, lost.request.Purpose, nil, new(float64), 0)
		}
		t.workerRequests = nil
	case *WorkerStarted:
		r.Workers = slices.DeleteFunc(slices.Clone(r.Workers), func(w WorkerEnded) bool { return w.Item == b.Item && w.Error != "" })
	case *WorkerEnded:
		r.Workers = append(slices.Clip(r.Workers), WorkerEnded{Item: b.Item, Error: b.Error})
	case *WorkerEvent:
		t.addWorkerEvent(e)
	}
}

func (t *Tally) addWorkerEvent(e Event) {
	var items []string
	items, e.Body = Unwrap(e.Body)
	switch b := e.Body.(type) {
	case *ModelRequested:
		t.workerRequests = append(slices.Clip(t.workerRequests), workerRequest{items, b})
	case *ModelReplied, *ModelFailed:
		if i := slices.IndexFunc(t.workerRequests, func(w workerRequest) bool { return slices.Equal(w.items, items) }); i >= 0 {
			t.open = t.workerRequests[i].request
			t.workerRequests = slices.Concat(t.workerRequests[:i], t.workerRequests[i+1:])
		}
		t.addWork(e)
	}
}
