// Records which test ran each probe. It joins the probed package, so each of its names has a prefix.

package probe

import (
	tidegateFmt "fmt"
	tidegateOS "os"
	tidegateRuntime "runtime"
	tidegateStrings "strings"
	tidegateSync "sync"
)

// Reading the stack is slow, so after this many calls a probe names only the folder.
const tidegateMaxNamed = 5000

var (
	tidegateLock      tidegateSync.Mutex
	tidegateCalls     = map[int]int{}
	tidegateRecorded  = map[string]bool{}
	tidegateFolder, _ = tidegateOS.Getwd()
)

// The file and name of the test on this goroutine's stack.
func tidegateCurrentTest() string {
	test := tidegateFolder + "/\t"
	callers := make([]uintptr, 256)
	frames := tidegateRuntime.CallersFrames(callers[:tidegateRuntime.Callers(0, callers)])
	for more := true; more; {
		var frame tidegateRuntime.Frame
		frame, more = frames.Next()
		at := tidegateStrings.LastIndex(frame.Function, ".Test")
		if at >= 0 && tidegateStrings.HasSuffix(frame.File, "_test.go") {
			test = frame.File + "\t" + tidegateStrings.Split(frame.Function[at+1:], ".")[0]
		}
	}
	return test
}

func tidegateRan(probe int) {
	tidegateLock.Lock()
	defer tidegateLock.Unlock()
	tidegateCalls[probe]++
	if tidegateCalls[probe] > tidegateMaxNamed {
		return
	}
	test := tidegateFolder + "/\t"
	if tidegateCalls[probe] < tidegateMaxNamed {
		test = tidegateCurrentTest()
	}
	hit := tidegateFmt.Sprintf("%d\t%s\n", probe, test)
	if tidegateRecorded[hit] {
		return
	}
	tidegateRecorded[hit] = true
	hits, err := tidegateOS.OpenFile("HITS", tidegateOS.O_WRONLY|tidegateOS.O_APPEND|tidegateOS.O_CREATE, 0600)
	if err == nil {
		hits.WriteString(hit)
		hits.Close()
	}
}
