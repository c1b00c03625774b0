/* gantry-hlsl rewrites the HLSL that clang would get wrong into HLSL that it gets right. Most of
 * those faults leave no trace in the IR, so they are found in the syntax tree, through libclang.
 * The work is done on preprocessed text, where no macro hides an expression's ends, and every edit
 * keeps the lines where they are. */
#ifndef GANTRY_HLSL_SOURCE_H
#define GANTRY_HLSL_SOURCE_H

#include <clang-c/Index.h>
#include <glib.h>
#include <stdbool.h>

/* What libclang calls the text. */
#define SOURCE_NAME "preprocessed.hlsl"

#define STORED_BOOL "char32_t"

typedef enum {
    SHAPE_OTHER,
    SHAPE_SCALAR,
    SHAPE_VECTOR,
    SHAPE_MATRIX,
    SHAPE_ARRAY,
    SHAPE_STRUCT,
} ShapeKind;

/* The types of numbers, in the order of their rank. */
typedef enum {
    LANE_NONE,
    LANE_BOOL,
    LANE_SHORT,
    LANE_UNSIGNED_SHORT,
    LANE_INT,
    LANE_UNSIGNED,
    LANE_LONG,
    LANE_UNSIGNED_LONG,
    LANE_HALF,
    LANE_FLOAT,
    LANE_DOUBLE,
} Lane;

typedef struct {
    ShapeKind kind;
    Lane lane;
    unsigned rows, columns; /* A vector has one row. */
    bool is_stored;         /* Its bools have the type that hlsl.h gives those of a matrix. */
} Shape;

/* One number within a value. */
typedef struct {
    char *path; /* Such as ".bones[2][0][1]". */
    Lane lane;
    Shape owner;    /* The scalar, vector or matrix that it is in. */
    unsigned index; /* Within that, row by row. */
} Number;

/* A cursor with its children. Offsets are in the text. */
typedef struct Node {
    CXCursor cursor;
    enum CXCursorKind kind;
    CXType type; /* Canonical. */
    unsigned start, end;
    struct Node *parent;
    GPtrArray *children; /* Without references to types and names, and without attributes. */
} Node;

/* Replaces `length` bytes. */
typedef struct {
    unsigned offset, length;
    const char *text;
} Edit;

typedef struct {
    GString *text;
    GString *helpers;     /* Functions and structs that were written for this shader. */
    GHashTable *numbered; /* From a helper's text to its number. */
    GPtrArray *sites;     /* The edits of this pass, by the expression that they are for. */
    GHashTable *site_ids;
    GHashTable *errors; /* From an offset to the message that clang has there. */
    CXTranslationUnit unit;
    bool is_row_major;
    bool was_valid; /* Clang accepts the shader as the user wrote it. */
    bool is_valid;  /* It accepted the text of the latest pass. */
    char *refusal;  /* The first construct that cannot be mended, as an error message. */

    /* The function or variable being looked at. */
    const Node *root;
    bool is_pattern;         /* It is a template, and no instantiation. */
    GHashTable *root_counts; /* From a root's end to how many instantiations it has. */
} Source;

/* shapes.c */
Shape shape_of(CXType type);
const char *shape_lane_name(Lane lane);
/* Of a scalar, vector or matrix. */
char *shape_name(Shape shape);
bool shape_is_in_constant_memory(CXType type);
bool shape_holds_matrix(const Node *node);
/* Whether it is, or has within it, a struct that has a base. */
bool shape_holds_base(CXType type);
/* An array of Number, in HLSL's order; NULL if the type holds anything else, or too many. */
GArray *shape_numbers(CXType type);
/* The cursors of a struct's base, and then of its members. */
GArray *shape_parts(CXType type);

/* tree.c */
typedef void Rule(Source *source, const Node *node);
/* Applies the rule to every expression, parents first, and in each instantiation of a template.
 * With `patterns`, also in the templates themselves. */
void tree_walk(Source *source, Rule *rule, bool patterns);
/* What the user wrote, without the conversions and accesses that clang put around it. */
const Node *node_written(const Node *node);
/* The same, also through parentheses. */
const Node *node_bare(const Node *node);
/* The nearest parent that the user wrote, other than parentheses; `*operand` is its child. */
const Node *node_user(const Node *node, const Node **operand);
bool node_is_row(const Node *node);
bool node_is_out_argument(const Node *node);

static inline const Node *node_child(const Node *node, unsigned index)
{
    return index < node->children->len ? node->children->pdata[index] : NULL;
}

/* edits.c */
/* A copy of the string, which is disposed of. */
char *text_take_string(CXString string);
/* The offset of the first token at or after `offset`. */
unsigned text_next_token(const Source *source, unsigned offset);
/* Records the edits that make up one change to an expression; the last has no text. A template has
 * one text for all its instantiations. So unless the change `suits_any_type`, the shader is refused
 * if only some of them ask for it. */
void edits_add(Source *source, const Node *node, bool suits_any_type, const Edit *edits);
#define EDITS(...) ((const Edit[]){__VA_ARGS__, {0}})
/* Returns false if there were none. */
bool edits_apply(Source *source);
void edits_free_site(void *site);
void source_refuse(Source *source, unsigned offset, const char *message);

/* The rules: operators.c, swizzles.c, templates.c, conversions.c and sizes.c. */
void repair_operator(Source *source, const Node *node);
/* Whether the node is an operator that writes to its first operand. */
bool operator_writes(const Source *source, const Node *node);
void repair_swizzle(Source *source, const Node *node);
void repair_bool_matrix(Source *source, const Node *node);
void repair_constant_copy(Source *source, const Node *node);
void repair_list_in_template(Source *source, const Node *node);
void repair_conversion(Source *source, const Node *node);
void repair_sizeof_type(Source *source, const Node *node);
void repair_sizeof(Source *source, const Node *node);

/* inheritance.c. repair_struct_assignment() works on text that has the stand-in operators. Adding
 * them returns false if no struct has a base. */
bool inheritance_add_stand_ins(GString *text);
void repair_struct_assignment(Source *source, const Node *node);
void inheritance_remove_stand_ins(GString *text);

/* repair.c */
typedef struct {
    char *text;     /* NULL if the shader needs no change, or is refused. */
    char *refusal;  /* An error message, or NULL. */
    bool was_valid; /* Clang accepts the shader as the user wrote it. */
    bool is_valid;  /* It accepts the repaired text, which was therefore checked to the end. */
} Repaired;

/* `options` are clang's, for text that is preprocessed. */
Repaired repair(const char *preprocessed, const GPtrArray *options);

#endif
