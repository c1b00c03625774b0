/* The library has each function for scalars, or for whole vectors, in a few types. This fits a call
 * of any other overload to one of those, with a helper function that goes through the lanes, widens
 * halves, and passes a second result through a private variable. */
#include "call.h"
#include "library.h"

extern const BitcodeLibrary builtins_library;

/* A large function is called once for each lane of a vector up to this length, and in a loop for a
 * longer one. */
enum { MOST_UNROLLED_LANES = 4, MOST_PARAMETERS = 4 };

typedef struct {
    LLVMValueRef function; /* In the library, until it is declared. */
    LLVMTypeRef type;
    bool whole; /* It takes the vectors as they are. */
    bool small;
    bool integer_second; /* Its pointer argument is to an int, and not to the result's type. */
} Target;

static const char *const integer_second_results[] = {"frexp", "lgamma_r", "remquo", NULL};

static LLVMTypeRef function_type(LLVMTypeRef result, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[MANGLED_MAX_PARAMETERS];
    for (unsigned index = 0; index < count; index++)
        types[index] = LLVMTypeOf(arguments[index]);
    return LLVMFunctionType(result, types, count, false);
}

LLVMValueRef helper_begin(Call *call, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                          unsigned count)
{
    LLVMValueRef helper =
        LLVMAddFunction(call->lowering->ir, name, function_type(result, arguments, count));
    LLVMSetLinkage(helper, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(call->builder,
                             LLVMAppendBasicBlockInContext(call->lowering->context, helper, ""));
    LLVMSetCurrentDebugLocation2(call->builder, NULL);
    return helper;
}

static LLVMValueRef find_function(Call *call, const char *name, unsigned lanes, char kind,
                                  unsigned width)
{
    char symbol[MANGLED_MAX_NAME + 32];
    g_snprintf(symbol, sizeof symbol, "builtin_%s_%.0u%c%u", name, lanes > 1 ? lanes : 0, kind,
               width);
    LLVMValueRef function = LLVMGetNamedFunction(call->library, symbol);
    return !function && kind == 'f' && width == 16 ? find_function(call, name, lanes, kind, 32)
                                                   : function;
}

static bool find_target(Call *call, const char *name, bool is_unsigned, LLVMTypeRef key,
                        Target *target)
{
    if (!call->library &&
        !(call->library = library_open(vulkan_program(call->lowering), &builtins_library)))
        return false;
    char kind = ir_float_width(key) ? 'f' : is_unsigned ? 'u' : 'i';
    unsigned width = ir_width(key);
    target->function = find_function(call, name, ir_lanes(key), kind, width);
    target->whole = target->function && ir_lanes(key) > 1;
    if (!target->function && !(target->function = find_function(call, name, 1, kind, width)))
        return false;
    target->type = LLVMGlobalGetValueType(target->function);
    target->small = ir_attribute(target->function, LLVMAttributeFunctionIndex, "alwaysinline");
    target->integer_second = g_strv_contains(integer_second_results, name);
    return true;
}

/* Whether cast() can convert a value from the one type to the other. */
static bool alike(LLVMTypeRef from, LLVMTypeRef to, bool whole)
{
    return ir_is_pointer(from) == ir_is_pointer(to) && !ir_int_width(from) == !ir_int_width(to) &&
           !ir_float_width(from) == !ir_float_width(to) &&
           (!whole || ir_lanes(from) == ir_lanes(to));
}

/* A program may declare a function of its own with a built-in's name. */
static bool target_fits(const Target *target, LLVMTypeRef result, LLVMValueRef *arguments,
                        unsigned count)
{
    if (count > LLVMCountParams(target->function) ||
        !alike(result, LLVMGetReturnType(target->type), target->whole))
        return false;
    for (unsigned index = 0; index < count; index++) {
        LLVMTypeRef type = LLVMTypeOf(arguments[index]);
        if (!alike(type, LLVMTypeOf(LLVMGetParam(target->function, index)), target->whole) ||
            (!target->whole && ir_is_vector(type) && ir_lanes(type) != ir_lanes(result)))
            return false;
    }
    return true;
}

static LLVMValueRef cast(Call *call, LLVMValueRef value, LLVMTypeRef type)
{
    return ir_float_width(type) ? LLVMBuildFPCast(call->builder, value, type, "")
                                : LLVMBuildIntCast2(call->builder, value, type, true, "");
}

/* The variables of a helper function. */
typedef struct {
    LLVMValueRef helper;
    LLVMValueRef first, second; /* The results, which each lane adds to. */
    LLVMValueRef lane_second;   /* What the target writes through its pointer. */
} Frame;

static LLVMValueRef load_variable(Call *call, LLVMValueRef variable)
{
    return LLVMBuildLoad2(call->builder, LLVMGetAllocatedType(variable), variable, "");
}

static void store_lane(Call *call, LLVMValueRef variable, LLVMValueRef lane, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMGetAllocatedType(variable);
    value = lane ? build_set_lane(call->builder, load_variable(call, variable), lane,
                                  cast(call, value, ir_scalar(type)))
                 : cast(call, value, type);
    LLVMBuildStore(call->builder, value, variable);
}

/* `lane` is NULL for a whole vector. Arguments that the call leaves out are zero. */
static void call_for_lane(Call *call, const Target *target, const Frame *frame, LLVMValueRef lane)
{
    LLVMValueRef arguments[MOST_PARAMETERS];
    unsigned count = LLVMCountParams(target->function);
    for (unsigned index = 0; index < count; index++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(target->function, index));
        if (ir_is_pointer(type)) {
            arguments[index] = LLVMBuildPointerCast(call->builder, frame->lane_second, type, "");
        } else if (index < LLVMCountParams(frame->helper)) {
            LLVMValueRef value = LLVMGetParam(frame->helper, index);
            arguments[index] =
                cast(call, lane ? build_lane(call->builder, value, lane) : value, type);
        } else {
            arguments[index] = LLVMConstNull(type);
        }
    }
    store_lane(call, frame->first, lane,
               LLVMBuildCall2(call->builder, target->type, target->function, arguments, count, ""));
    if (frame->second)
        store_lane(call, frame->second, lane, load_variable(call, frame->lane_second));
}

static void build_lane_loop(Call *call, const Target *target, const Frame *frame, unsigned lanes)
{
    LLVMBuilderRef builder = call->builder;
    LLVMContextRef context = call->lowering->context;
    LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef loop = LLVMAppendBasicBlockInContext(context, frame->helper, "");
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(context, frame->helper, "");
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef lane = LLVMBuildPhi(builder, i32, "");
    call_for_lane(call, target, frame, lane);
    LLVMValueRef next = LLVMBuildAdd(builder, lane, ir_int(i32, 1), "");
    LLVMAddIncoming(lane, (LLVMValueRef[]){ir_int(i32, 0), next},
                    (LLVMBasicBlockRef[]){entry, loop}, 2);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, ir_int(i32, lanes), ""), loop,
                    done);
    LLVMPositionBuilderAtEnd(builder, done);
}

/* An intrinsic gives its two results as a struct; OpenCL stores the second through a pointer. */
static void build_return(Call *call, const Frame *frame, LLVMTypeRef result)
{
    LLVMValueRef first = load_variable(call, frame->first);
    if (ir_is_aggregate(result)) {
        LLVMValueRef second =
            cast(call, load_variable(call, frame->second), ir_member_type(result, 1));
        LLVMBuildAggregateRet(call->builder, IR_VALUES(first, second));
        return;
    }
    if (frame->second)
        LLVMBuildStore(call->builder, load_variable(call, frame->second),
                       LLVMGetLastParam(frame->helper));
    LLVMBuildRet(call->builder, first);
}

static void build_helper(Call *call, const Target *target, LLVMValueRef helper, LLVMTypeRef first)
{
    LLVMTypeRef i32 = LLVMInt32TypeInContext(call->lowering->context);
    Frame frame = {.helper = helper, .first = LLVMBuildAlloca(call->builder, first, "")};
    if (ir_is_pointer(LLVMTypeOf(LLVMGetLastParam(target->function)))) {
        bool integer = target->integer_second;
        frame.second =
            LLVMBuildAlloca(call->builder, integer ? ir_shaped_like(first, i32) : first, "");
        frame.lane_second =
            LLVMBuildAlloca(call->builder, integer ? i32 : LLVMGetReturnType(target->type), "");
    }
    if (target->whole)
        call_for_lane(call, target, &frame, NULL);
    else if (ir_lanes(first) > MOST_UNROLLED_LANES && !target->small)
        build_lane_loop(call, target, &frame, ir_lanes(first));
    else
        for (unsigned lane = 0; lane < ir_lanes(first); lane++)
            call_for_lane(call, target, &frame, ir_int(i32, lane));
    build_return(call, &frame, LLVMGetReturnType(LLVMGlobalGetValueType(helper)));
}

LLVMValueRef overload_call(Call *call, const char *name, bool is_unsigned, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count)
{
    LLVMModuleRef module = call->lowering->ir;
    LLVMTypeRef first = ir_is_aggregate(result) ? ir_member_type(result, 0) : result;
    Target target;
    if (count == 0 ||
        !find_target(call, name, is_unsigned,
                     g_str_equal(name, "nan") ? result : LLVMTypeOf(arguments[0]), &target) ||
        !target_fits(&target, first, arguments, count))
        return NULL;
    bool gives_second = ir_is_aggregate(result) || ir_is_pointer(LLVMTypeOf(arguments[count - 1]));
    if (gives_second != ir_is_pointer(LLVMTypeOf(LLVMGetLastParam(target.function))))
        return NULL;

    const char *symbol = ir_name(target.function);
    if (!(target.function = LLVMGetNamedFunction(module, symbol)))
        target.function = LLVMAddFunction(module, symbol, target.type);
    LLVMTypeRef type = function_type(result, arguments, count);
    if (type == target.type)
        return LLVMBuildCall2(call->builder, type, target.function, arguments, count, "");

    char *type_name = LLVMPrintTypeToString(type);
    g_autofree char *helper_name = g_strconcat(symbol, " as ", type_name, NULL);
    LLVMDisposeMessage(type_name);
    LLVMValueRef helper = LLVMGetNamedFunction(module, helper_name);
    if (!helper) {
        helper = helper_begin(call, helper_name, result, arguments, count);
        build_helper(call, &target, helper, first);
        ir_build_before(vulkan_program(call->lowering), call->instruction);
    }
    return LLVMBuildCall2(call->builder, type, helper, arguments, count, "");
}
