package prose

import (
	"strings"
	"testing"
)

func TestQuestionsAreToldFromTasks(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"why does TestTotal fail?", "how does the cache work", "What’s in cart.go", "Where are retries decided?", "is the cache safe for concurrent use?",
			"TestTotal fails. Why?", "Explain the retry logic", "Can you please explain how to add a provider?", "[Question] how can I set the port?",
			"What does `make clean, then update` do?", "Hi, which file parses flags?",
		},
		false: {
			"", "Fix the total", "#12", "can you add a --quiet flag?", "Could you please look into the crash?", "Would you mind renaming it?",
			"Can we drop Python 2?", "How about using a map?", "Why not cache it?", "Why does it fail? Fix it.", "Why is it slow, and can you speed it up?",
			"Explain the bug and fix it", "Is it possible to add a timeout?", "When the cart is empty, Total panics", "What to do: add a test", "Do the migration",
			"Why does it fail? " + strings.Repeat("The log says this. ", 50),
		},
	} {
		for _, text := range texts {
			if IsQuestion(text) != want {
				t.Errorf("IsQuestion(%q) is not %v", text, want)
			}
		}
	}
}

func FuzzAskCommandIsOnePlainLine(f *testing.F) {
	f.Add("why's `$(this)` so?")
	f.Add("how\n\x1b[2Jnow")
	f.Fuzz(func(t *testing.T, text string) {
		IsQuestion(text)
		if command := AskCommand(text); Plain(command) != command || strings.Contains(command, "\n") {
			t.Errorf("got %q", command)
		}
	})
}
