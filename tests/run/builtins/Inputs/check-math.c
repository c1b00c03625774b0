/* check-math TYPE MODULE REFLECTION [ROUNDS [PATTERN]] runs the kernels of math.cl on special and
 * seeded random operands, and prints each function's largest error in ulp. It fails if one is past
 * its bound, or if a NaN, an infinity or a zero's sign is wrong. On a device that flushes
 * denormals, no operand is one, and a result that would be may be zero. */
#include "program.h"

#include <math.h>

typedef long double Real;

typedef struct {
    const char *name;
    size_t size;
    int digits;       /* With the leading one. */
    int max_exponent; /* Of the largest finite number. */
} Type;

static const Type types[] = {{"half", 2, 11, 15}, {"float", 4, 24, 127}, {"double", 8, 53, 1023}};

/* A reference's result where OpenCL allows several. */
#define ANY 0x1.234p16000L

enum { COUNT = 4800, GROUP_SIZE = 64 };

static Real smallest_normal(const Type *type)
{
    return ldexpl(1, 1 - type->max_exponent);
}

static Real ulp_at(const Type *type, Real x)
{
    return ldexpl(1, MAX(ilogbl(x), 1 - type->max_exponent) - type->digits + 1);
}

static Real rounded(const Type *type, Real x)
{
    if (!isfinite(x))
        return x;
    x = rintl(x / ulp_at(type, x)) * ulp_at(type, x);
    return ilogbl(x) > type->max_exponent ? x * INFINITY : x;
}

static Real decode(const Type *type, guint64 bits)
{
    guint64 leading = 1ULL << (type->digits - 1), mantissa = bits % leading;
    int field = (int)(bits / leading) & (2 * type->max_exponent + 1);
    Real x = field > 2 * type->max_exponent
                 ? (mantissa ? NAN : INFINITY)
                 : ldexpl(mantissa + (field ? leading : 0),
                          MAX(field, 1) - type->max_exponent - type->digits + 1);
    return bits >> (8 * type->size - 1) & 1 ? -x : x;
}

static guint64 encode(const Type *type, Real x)
{
    guint64 leading = 1ULL << (type->digits - 1);
    guint64 bits = (2 * type->max_exponent + 1) * leading + (isnan(x) ? leading / 2 : 0);
    x = rounded(type, x);
    if (isfinite(x))
        bits = MAX(ilogbl(x) + type->max_exponent - 1L, 0) * leading +
               (guint64)(fabsl(x) / ulp_at(type, x));
    return bits | (guint64)(signbit(x) != 0) << (8 * type->size - 1);
}

static Real element(const Type *type, const GByteArray *array, size_t index)
{
    guint64 bits = 0;
    memcpy(&bits, array->data + index * type->size, type->size);
    return decode(type, bits);
}

static Real fused(const Type *type, Real x, Real y, Real z)
{
    if (type->size == sizeof(float))
        return fmaf(x, y, z);
    return type->size == sizeof(double) ? fma(x, y, z) : rounded(type, x * y + z);
}

static Real next_after(const Type *type, Real x, Real y)
{
    if (isnan(x) || isnan(y) || x == y)
        return isnan(x) ? x : y;
    if (x == 0)
        return copysignl(decode(type, 1), y);
    return decode(type, encode(type, x) + ((y > x) == (x > 0) ? 1 : -1));
}

static Real sin_pi(Real x)
{
    Real turn = remainderl(x, 2);
    if (fabsl(turn) > 0.5)
        turn = copysignl(1, turn) - turn;
    return turn == 0 ? copysignl(0, x) : sinl(turn * M_PIl);
}

static Real cos_pi(Real x)
{
    return sinl((0.5 - fabsl(remainderl(x, 2))) * M_PIl);
}

static Real root(Real x, int n)
{
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    return copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

static Real inverse_erf(Real x)
{
    if (!(fabsl(x) < 1))
        return fabsl(x) == 1 ? x * INFINITY : NAN;
    Real y = 0, target = fabsl(x);
    for (int step = 0; step < 50; step++)
        y +=
            (target < 0.5 ? target - erfl(y) : erfcl(y) - (1 - target)) * expl(y * y) / M_2_SQRTPIl;
    return copysignl(y, x);
}

static Real fraction(const Type *type, Real x)
{
    if (x == 0 || isinf(x))
        return ANY;
    return isnan(x) ? x : fminl(x - floorl(x), next_after(type, 1, 0));
}

static Real remainder_and_quotient(Real x, Real y, Real *w, int *m)
{
    *w = remquol(x, y, m);
    *m %= 8;
    return *w;
}

#define OPERANDS                                                                                   \
    const Type *type G_GNUC_UNUSED, Real x, Real y G_GNUC_UNUSED, Real z G_GNUC_UNUSED,            \
        int n G_GNUC_UNUSED, Real *w G_GNUC_UNUSED, int *m G_GNUC_UNUSED
#define ROW(name, lanes, call, ulp, half_ulp, reference)                                           \
    static Real reference_##name(OPERANDS)                                                         \
    {                                                                                              \
        return reference;                                                                          \
    }
#include "math.def"
#undef ROW

typedef struct {
    const char *name;
    double ulp, half_ulp;
    Real (*reference)(OPERANDS);
} Function;

static const Function functions[] = {
#define ROW(name, lanes, call, ulp, half_ulp, reference) {#name, ulp, half_ulp, reference_##name},
#include "math.def"
};

typedef struct {
    Program program;
    GRand *random;
    const Type *type;
    gboolean flushes;
    Real operands[3][COUNT];
    int integers[COUNT];
} Test;

static const Real specials[] = {0,  -0.0, 1,   -1,  0.5,    -0.5, 2,        -2,        3,
                                -3, 1.5,  2.5, 1e4, -1e-04, M_PI, INFINITY, -INFINITY, NAN};

static Real random_operand(Test *test)
{
    GRand *random = test->random;
    Real unit = g_rand_double_range(random, -1, 1);
    switch (g_rand_int_range(random, 0, 5)) {
    case 0:
        return decode(test->type, (guint64)g_rand_int(random) << 32 | g_rand_int(random));
    case 1:
        return g_rand_int_range(random, -4, 5) / 2.0L +
               ldexpl(unit, -g_rand_int_range(random, 0, 50));
    case 2:
        return g_rand_int_range(random, -40, 40) * M_PIl / 2;
    default:
        return ldexpl(unit, g_rand_int_range(random, -2, 11));
    }
}

static void choose_operands(Test *test)
{
    const size_t special_count = G_N_ELEMENTS(specials);
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t which = 0, rest = i; which < 3; which++, rest /= special_count) {
            Real x = i < 3 * special_count * special_count ? specials[rest % special_count]
                                                           : random_operand(test);
            /* Make the terms of a multiply-add cancel. */
            if (which == 2 && i % 3 == 0)
                x = -test->operands[0][i] * test->operands[1][i];
            x = rounded(test->type, x);
            test->operands[which][i] =
                test->flushes && fabsl(x) < smallest_normal(test->type) && x ? 1 : x;
        }
        int range = i % 4 ? 8 : 2 * test->type->max_exponent;
        test->integers[i] = g_rand_int_range(test->random, -range, range);
    }
}

/* Gives the buffers of the kernel's arguments, by position. */
static GHashTable *run_kernel(Test *test, const char *function)
{
    static const char *const names[] = {"0", "1", "2", "3", "4"};
    GHashTable *values =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_byte_array_unref);
    for (size_t which = 0; which < G_N_ELEMENTS(names); which++) {
        GByteArray *bytes = g_byte_array_new();
        for (size_t i = 0; which < 3 && i < COUNT; i++)
            g_byte_array_append(bytes,
                                (guint8 *)&(guint64){encode(test->type, test->operands[which][i])},
                                test->type->size);
        if (which == 3)
            g_byte_array_append(bytes, (guint8 *)test->integers, sizeof test->integers);
        if (which == 4)
            g_byte_array_append(bytes, (guint8 *)&(int){COUNT}, sizeof(int));
        g_hash_table_insert(values, (void *)names[which], bytes);
    }
    g_autofree char *entry = g_strconcat("run_", function, NULL);
    Launch launch = {entry, {COUNT / GROUP_SIZE, 1, 1}, {GROUP_SIZE, 1, 1}, values, 0, 0};
    GError *error = NULL;
    program_launch(&test->program, &launch, &error);
    g_assert_no_error(error);
    return values;
}

static double error_in_ulp(const Test *test, Real got, Real exact)
{
    const Type *type = test->type;
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (exact == 0)
        return got == 0 && !signbit(got) == !signbit(exact) ? 0 : INFINITY;
    if (isinf(got) && got == rounded(type, exact))
        return 0;
    if (test->flushes && got == 0 && fabsl(exact) <= smallest_normal(type) + decode(type, 1))
        return 0;
    if (isinf(got))
        got = copysignl(ldexpl(2, type->max_exponent), got);
    return isinf(exact) ? INFINITY : fabsl(got - exact) / ulp_at(type, exact);
}

static gboolean check_function(Test *test, const Function *function, int rounds)
{
    const Type *type = test->type;
    double worst = 0, bound = type->size == 2 ? function->half_ulp : function->ulp;
    g_autofree char *example = NULL;
    while (rounds--) {
        choose_operands(test);
        g_autoptr(GHashTable) results = run_kernel(test, function->name);
        const GByteArray *integers = g_hash_table_lookup(results, "3");
        for (size_t i = 0; i < COUNT; i++) {
            Real x = test->operands[0][i], y = test->operands[1][i], z = test->operands[2][i],
                 w = 0;
            int m = 0, got_m;
            Real exact = function->reference(type, x, y, z, test->integers[i], &w, &m);
            Real got = element(type, g_hash_table_lookup(results, "0"), i);
            Real got_w = element(type, g_hash_table_lookup(results, "1"), i);
            memcpy(&got_m, integers->data + i * sizeof m, sizeof m);
            double error = fmax(error_in_ulp(test, got, exact), error_in_ulp(test, got_w, w));
            if (got_m != m && !isnan(exact))
                error = INFINITY;
            if (exact == ANY || error <= worst)
                continue;
            worst = error;
            g_free(example);
            example =
                g_strdup_printf("x=%a y=%a z=%a n=%d gave %a, %a, %d; not %a, %a, %d", (double)x,
                                (double)y, (double)z, test->integers[i], (double)got, (double)got_w,
                                got_m, (double)exact, (double)w, m);
        }
    }
    /* The reference has an error of its own. */
    gboolean good = worst <= bound * 1.002;
    g_printerr("%s %s %s: %.2f ulp %s\n", good ? "ok" : "FAILED", type->name, function->name, worst,
               good ? "" : example);
    return good;
}

static gboolean device_flushes(Test *test)
{
    test->operands[0][0] = smallest_normal(test->type);
    test->operands[1][0] = 0.5;
    g_autoptr(GHashTable) results = run_kernel(test, "product");
    return element(test->type, g_hash_table_lookup(results, "0"), 0) == 0;
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, >=, 4);
    g_autofree Test *test = g_new0(Test, 1);
    g_autoptr(GRand) random = test->random = g_rand_new_with_seed(1);
    for (size_t row = 0; row < G_N_ELEMENTS(types); row++)
        if (g_str_equal(argv[1], types[row].name))
            test->type = &types[row];
    g_assert_nonnull(test->type);
    GError *error = NULL;
    program_load(&test->program, argv[2], argv[3], FALSE, &error);
    g_assert_no_error(error);

    int rounds = argc > 4 ? (int)g_ascii_strtoll(argv[4], NULL, 10) : 1;
    gboolean good = TRUE;
    test->flushes = device_flushes(test);
    for (size_t row = 0; row < G_N_ELEMENTS(functions); row++)
        if (argc < 6 || g_pattern_match_simple(argv[5], functions[row].name))
            good &= check_function(test, &functions[row], rounds);
    program_unload(&test->program);
    return !good;
}
