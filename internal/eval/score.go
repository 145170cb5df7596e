package eval

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	resamples     = 2000
	fewestChanged = 6
)

// A Score is an accuracy from 0 to 1: the mean of the runs', each over the cases that it got an answer to.
type Score struct {
	Accuracy float64    `json:"accuracy"`
	Std      float64    `json:"std"`      // of a sample, between runs; 0 for one run
	Interval [2]float64 `json:"interval"` // 95%, from resampling cases
	ByRun    []float64  `json:"by_run"`
	Answered int        `json:"answered"`
	Failed   int        `json:"failed"`

	byCase []float64 // NaN where no run was answered
}

// A Difference is one score less another, paired by case.
type Difference struct {
	Mean     float64    `json:"mean"`
	Error    float64    `json:"standard_error"`
	Interval [2]float64 `json:"interval"` // 95%, from resampling cases
	Better   int        `json:"better"`   // cases
	Worse    int        `json:"worse"`
	Missing  int        `json:"missing,omitempty"` // trials of either side that failed
}

// Significant reports whether the interval leaves out zero, on enough changed cases to
// be believed: five that all fall one way do so by chance once in sixteen. It is false while
// trials are missing, since those that fail are seldom a fair sample.
func (d Difference) Significant() bool {
	return d.Missing == 0 && (d.Interval[0] > 0 || d.Interval[1] < 0) && d.Better+d.Worse >= fewestChanged
}

// casesNeeded returns about how many cases would show a difference of this size and spread,
// which was measured on n, four times in five. It is 0 if there is no difference to show.
func (d Difference) casesNeeded(n int) int {
	const z = 1.96 + 0.84 // for an interval of 95%, and a power of 80%
	if math.Abs(d.Mean) < 1e-9 {
		return 0
	}
	short := z * d.Error / d.Mean // the error falls with the square root of n
	needed := float64(n) * max(short*short, fewestChanged/float64(d.Better+d.Worse))
	return 10 * int(math.Ceil(needed/10))
}

func isRight(t Trial) bool { return t.Outcome == Right }

func hasRightTool(t Trial) bool { return t.Outcome == Right || t.Outcome == WrongArguments }

// ScoreOf scores trials, which are by case, then by run.
func ScoreOf(trials [][]Trial) Score { return scoreOf(trials, isRight) }

// scoreOf takes trials by case, then by run.
func scoreOf(trials [][]Trial, right func(Trial) bool) Score {
	s := Score{ByRun: []float64{}}
	var byRun [][]float64
	for _, runs := range trials {
		var casePoints []float64
		for run, trial := range runs {
			if run == len(byRun) {
				byRun = append(byRun, nil)
			}
			if trial.Outcome == Failed {
				s.Failed++
				continue
			}
			point := 0.0
			if right(trial) {
				point = 1
			}
			casePoints, byRun[run] = append(casePoints, point), append(byRun[run], point)
			s.Answered++
		}
		s.byCase = append(s.byCase, mean(casePoints))
	}
	for _, points := range byRun {
		if points != nil {
			s.ByRun = append(s.ByRun, mean(points))
		}
	}
	if s.Answered > 0 {
		s.Accuracy, s.Std = mean(s.ByRun), deviation(s.ByRun)
		s.Interval = accuracyInterval(slices.DeleteFunc(slices.Clone(s.byCase), math.IsNaN))
	}
	return s
}

// Minus pairs two scores of the same cases, leaving out those that either lacks.
func (s Score) Minus(other Score) Difference {
	d := Difference{Missing: s.Failed + other.Failed}
	var gaps []float64
	for i, score := range s.byCase {
		switch gap := score - other.byCase[i]; {
		case math.IsNaN(gap):
			continue
		case gap > 0:
			d.Better++
		case gap < 0:
			d.Worse++
		}
		gaps = append(gaps, score-other.byCase[i])
	}
	if gaps != nil {
		d.Mean, d.Error, d.Interval = mean(gaps), deviation(gaps)/math.Sqrt(float64(len(gaps))), bootstrap(gaps)
	}
	return d
}

// Of returns the share of runs in which case i was right, or NaN if none was answered.
func (s Score) Of(i int) float64 { return s.byCase[i] }

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	if len(values) > 0 && slices.Min(values) == slices.Max(values) {
		return values[0] // exactly, so that equal runs show no spread
	}
	return sum / float64(len(values))
}

func deviation(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	centre, squares := mean(values), 0.0
	for _, v := range values {
		squares += (v - centre) * (v - centre)
	}
	return math.Sqrt(squares / float64(len(values)-1))
}

// accuracyInterval uses Wilson's bound where all cases agree, since resampling those would claim certainty.
func accuracyInterval(byCase []float64) [2]float64 {
	n := float64(len(byCase))
	sure := n / (n + 1.96*1.96)
	switch mean(byCase) {
	case 0:
		return [2]float64{0, 1 - sure}
	case 1:
		return [2]float64{sure, 1}
	}
	return bootstrap(byCase)
}

func bootstrap(values []float64) [2]float64 {
	random := rand.New(rand.NewPCG(1, 1))
	means := make([]float64, resamples)
	for i := range means {
		for range values {
			means[i] += values[random.IntN(len(values))]
		}
		means[i] /= float64(len(values))
	}
	slices.Sort(means)
	return [2]float64{means[resamples/40], means[resamples-1-resamples/40]}
}
