package price

import "fmt"

// Format writes US dollars to the cent, or more finely where that would show a cost as nothing.
func Format(usd float64) string {
	switch {
	case usd <= 0 || usd >= 0.01:
		return fmt.Sprintf("$%.2f", usd)
	case usd >= 0.0001:
		return fmt.Sprintf("$%.4f", usd)
	}
	return "<$0.0001"
}
