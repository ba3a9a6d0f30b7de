package workspace

import "github.com/tenon/tenon/internal/git"

// userGit runs git in dir with the user's configuration, for commands that only read the repository. Git finds the
// repository by itself, because naming it would skip git's check of who owns it.
func userGit(dir string) git.Runner {
	return git.Runner{Dir: dir, UserConfig: true, LazyFetch: true}
}

// storeGit runs git on one of tenon's stores. It takes paths literally, and prints them as they are.
func storeGit(storeDir string) git.Runner {
	return git.Runner{
		Dir:      storeDir,
		Env:      []string{"GIT_DIR=" + storeDir, "GIT_LITERAL_PATHSPECS=1"},
		Settings: []string{"core.quotePath=false"},
	}
}
