package wire

import (
	"fmt"
	"testing"
)

func TestBillReadsEachProvidersCost(t *testing.T) {
	for usage, want := range map[string]string{
		`{"cost":0.5,"is_byok":false,"cost_details":{"upstream_inference_cost":0.5}}`: "0.5",
		`{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}}`:   "5.25",
		`{"cost":0,"is_byok":true,"cost_details":{"upstream_inference_cost":null}}`:   "unknown",
		`{"cost":{"request_cost":0.005,"total_cost":0.75}}`:                           "0.75",
		`{"cost_in_usd_ticks":2709000}`:                                               "0.0002709",
		`{"estimated_cost":0.125}`:                                                    "0.125",
		`{"cost":0.25,"cost_details":{"upstream_inference_cost":5}}`:                  "5.25",
		`{"cost":{"currency":"USD","total_cost":0.75}}`:                               "0.75",
		`{"cost":{"currency":"JPY","total_cost":75}}`:                                 "unknown",
		`{"cost":0}`:      "unknown",
		`{"cost":-1}`:     "unknown",
		`{"cost":1e308}`:  "unknown",
		`{"cost":"free"}`: "unknown",
		`{}`:              "unknown",
	} {
		var bill Bill
		if err := Unmarshal([]byte(usage), &bill); err != nil {
			t.Fatal(err)
		}
		got := "unknown"
		if usd := bill.USD(false); usd != nil {
			got = fmt.Sprint(*usd)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", usage, got, want)
		}
	}
	if usd := (Bill{Cost: 0.0}).USD(true); usd == nil || *usd != 0 {
		t.Errorf("a free model's cost is %v", usd)
	}
}

func FuzzBill(f *testing.F) {
	f.Add(`{"cost":1e308,"is_byok":true,"cost_details":{"upstream_inference_cost":1e308}}`)
	f.Add(`{"cost":{"currency":[],"total_cost":-1},"cost_in_usd_ticks":"1"}`)
	f.Fuzz(func(t *testing.T, usage string) {
		var bill Bill
		_ = Unmarshal([]byte(usage), &bill) // what was read before a mistake must be safe too
		if usd := bill.USD(true); usd != nil && (*usd < 0 || *usd > mostUSD) {
			t.Errorf("%s costs %v", usage, *usd)
		}
	})
}
