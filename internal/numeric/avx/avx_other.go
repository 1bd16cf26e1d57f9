//go:build !amd64

package avx

// avx_amd64.go says what these do.

func DecodeSingles([]float64, []byte) int                         { return 0 }
func DecodeHalves([]float64, []byte) int                          { return 0 }
func DecodeBFloats([]float64, []byte) int                         { return 0 }
func EncodeSingles([]byte, []float64) int                         { return 0 }
func EncodeNarrow([]byte, []float64, uint64, uint64) int          { return 0 }
func Normals([]float64, uint64, *[2048][2]float64) int            { return 0 }
func Dot(*Products, []float64, []float64) int                     { return 0 }
func Total(*Totals, []float64, float64, bool) int                 { return 0 }
func Describe(*Traits, []float64) int                             { return 0 }
func RoundOff(*RoundOffs, []float64, float64, bool, float64) int  { return 0 }
func Measure(*Errors, *Bins, []float64, []float64, []float64) int { return 0 }
func AddRounding([]float64, []float64, float64, float64) int      { return 0 }

func Exponentials(*[2]Lanes, []float64, []float64, float64, float64, *[256]uint64) int { return 0 }
