//! The target languages, and their syntax for identifiers, string literals and arrays.

use crate::error::ExportError;

/// A target language of [`to_source`](crate::Perceptron::to_source).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// C99, for a hosted or a freestanding compiler.
    C,
    /// Rust that needs only `core`.
    Rust,
}

/// Keywords, the macros of `<iso646.h>`, and the keywords of C++, as which Arduino and other toolchains compile C.
const C_RESERVED_WORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default \
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int linux long \
    main mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast std struct switch \
    template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using \
    virtual void volatile while xor xor_eq";

/// The functions of `<math.h>` and `<complex.h>`. Each also exists with the suffixes `f` and `l`.
const C_MATH_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh \
    cbrt ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj creal csin csinh csqrt ctan ctanh drem \
    erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0 j1 \
    jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow \
    pow10 remainder remquo rint round roundeven scalb scalbln scalbn signbit significand sin sincos sinh sqrt tan tanh \
    tgamma trunc y0 y1 yn";

/// Other standard functions, macros and types. Compilers treat many of the functions as built-ins.
const C_LIBRARY_NAMES: &str = "EOF FILE I INFINITY NAN NULL abort abs aligned_alloc alloca asctime assert at_quick_exit \
    atexit atof atoi atol atoll bcmp bcopy bsearch bzero calloc clearerr clock complex ctime difftime div errno exit \
    fclose feof ferror fflush ffs fgetc fgetpos fgets fopen fork fpclassify fprintf fputc fputs fread free freopen \
    fscanf fseek fsetpos ftell fwrite getc getchar getenv gets gettext gmtime imaginary imaxabs imaxdiv index isalnum \
    isalpha isascii isblank iscntrl isdigit isfinite isgraph isgreater isgreaterequal isless islessequal islessgreater \
    islower isnormal isprint ispunct isspace isunordered isupper isxdigit labs ldiv llabs lldiv localeconv localtime \
    longjmp malloc memccpy memchr memcmp memcpy memmove mempcpy memset mktime noreturn offsetof perror printf putc \
    putchar puts qsort quick_exit raise rand realloc remove rename rewind rindex scanf setbuf setjmp setlocale setvbuf \
    signal snprintf sprintf srand sscanf stderr stdin stdout stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll \
    strcpy strcspn strdup strerror strftime strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr \
    strspn strstr strtod strtof strtok strtol strtold strtoll strtoul strtoull strxfrm system time tmpfile tmpnam \
    toascii tolower toupper ungetc unreachable va_arg va_copy va_end va_list va_start vfprintf vfscanf vprintf vscanf \
    vsnprintf vsprintf vsscanf";

const RUST_RESERVED_WORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super \
    trait true try type typeof unsafe unsized use virtual where while yield";

/// The element type of a generated array.
#[derive(Clone, Copy)]
pub enum ElementType {
    Float,
    /// An unsigned integer type that can represent `max`.
    Index {
        max: usize,
    },
    String,
}

impl Language {
    pub(super) fn template(self) -> &'static str {
        match self {
            Self::C => include_str!("net.c.in"),
            Self::Rust => include_str!("net.rs.in"),
        }
    }

    pub(super) fn check_function_name(self, name: &str) -> Result<(), ExportError> {
        let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_snake_case = name == name.to_lowercase() && !name.ends_with('_') && !name.contains("__");
        let is_listed_in = |words: &str| words.split(' ').any(|word| word == name);
        let is_math_variant = |function| matches!(name.strip_prefix(function), Some("" | "f" | "l"));
        let is_library_name = is_listed_in(C_LIBRARY_NAMES)
            || C_MATH_FUNCTIONS.split(' ').any(is_math_variant)
            || ["DBL_", "DECIMAL_", "FLT_", "LDBL_"].iter().any(|prefix| name.starts_with(prefix));
        let reserved_by = match self {
            _ if !is_identifier => return Err(ExportError::InvalidIdentifier { name: name.to_owned() }),
            Self::C if is_listed_in(C_RESERVED_WORDS) => "C",
            Self::C if is_library_name => "the C standard library",
            Self::Rust if is_listed_in(RUST_RESERVED_WORDS) => "Rust",
            Self::Rust if !is_snake_case => return Err(ExportError::NotSnakeCase { name: name.to_owned() }),
            Self::C | Self::Rust => return Ok(()),
        };
        Err(ExportError::ReservedName { name: name.to_owned(), reserved_by })
    }

    /// Returns a string literal whose value is exactly `text`.
    pub(super) fn format_string_literal(self, text: &str) -> String {
        // `?` could start a trigraph. An octal escape, unlike a hexadecimal one, ends after three digits.
        let escape_byte = |byte: u8| match byte {
            b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
            b' '..=b'~' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        match self {
            Self::C => format!("\"{}\"", text.bytes().map(escape_byte).collect::<String>()),
            Self::Rust => format!("{text:?}"),
        }
    }

    /// Returns the definition of an array up to its first element. Only arrays of strings are public.
    pub(super) fn format_array_start(
        self,
        name: &str,
        comment: &str,
        element_type: ElementType,
        len: usize,
    ) -> String {
        match self {
            Self::C => {
                let specifiers = match element_type {
                    ElementType::Float => "static const double",
                    ElementType::Index { max: ..=0xffff } => "static const unsigned short",
                    ElementType::Index { .. } => "static const unsigned long",
                    ElementType::String => "const char *const",
                };
                format!("/* {comment} */\n{specifiers} {name}[{len}] = {{")
            }
            Self::Rust => {
                let type_name = match element_type {
                    ElementType::Float => "f64",
                    ElementType::Index { max: ..=0xffff } => "u16",
                    ElementType::Index { .. } => "u32",
                    ElementType::String => "&str",
                };
                let prefix = match element_type {
                    ElementType::Float => "#[allow(clippy::approx_constant)]\n#[rustfmt::skip]\n",
                    ElementType::Index { .. } => "#[rustfmt::skip]\n",
                    ElementType::String => "#[allow(dead_code)]\n#[rustfmt::skip]\npub ",
                };
                format!("/// {comment}\n{prefix}static {}: [{type_name}; {len}] = [", name.to_uppercase())
            }
        }
    }

    /// The text that follows the last element of an array.
    pub(super) fn array_end(self) -> &'static str {
        match self {
            Self::C => "\n};\n\n",
            Self::Rust => "\n];\n\n",
        }
    }
}
