package session

// KernelName is what notebooks call this kernel.
const KernelName = "kspec"

// KernelSpec names the kernel, as a notebook's metadata does.
func KernelSpec() map[string]any {
	return map[string]any{"name": KernelName, "display_name": "CUDA C++ (kspec)", "language": "cuda"}
}

// LanguageInfo tells clients how to colour and export cells.
func LanguageInfo() map[string]any {
	return map[string]any{
		"name": "cuda", "version": "C++17", "file_extension": ".cu",
		"mimetype": "text/x-c++src", "codemirror_mode": "text/x-c++src", "pygments_lexer": "cuda",
	}
}
