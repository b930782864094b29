#include "drivers/kube/extender_question.h"

void extender_question_clear(ExtenderQuestion *question)
{
    json_decref(question->body);
    g_clear_pointer(&question->pod, kube_pod_unref);
    g_free(question->names);
}

bool extender_question_read(ExtenderQuestion *question, const char *body, size_t length,
                            GError **error)
{
    json_error_t fault;
    question->body = json_loadb(body, length, JSON_ALLOW_NUL, &fault);
    if (!question->body)
        return error_set(error, ERROR_USAGE, "line %d: %s", fault.line, fault.text);
    const json_t *pod = kube_member(question->body, "Pod");
    question->has_whole_nodes = json_is_object(kube_member(question->body, "Nodes"));
    question->nodes =
        kube_member(question->body, question->has_whole_nodes ? "Nodes.items" : "NodeNames");
    if (!json_is_object(pod) || !json_is_array(question->nodes))
        return error_set(error, ERROR_USAGE, "it needs a Pod, and NodeNames or Nodes");
    question->count = json_array_size(question->nodes);
    question->names = g_new0(const char *, question->count);
    for (size_t i = 0; i < question->count; i++) {
        const json_t *node = json_array_get(question->nodes, i);
        question->names[i] =
            question->has_whole_nodes ? kube_text(node, "metadata.name") : json_string_value(node);
        if (!question->names[i] || !*question->names[i])
            return error_set(error, ERROR_USAGE, "node %zu has no name", i + 1);
    }
    question->pod = kube_pod_parse(pod, error);
    return question->pod != NULL;
}

json_t *extender_answer_filter(const ExtenderQuestion *question, const char *const *reasons)
{
    json_t *passed = json_array(), *refused = json_object();
    for (size_t i = 0; i < question->count; i++) {
        if (reasons[i])
            json_object_set_new(refused, question->names[i], json_string(reasons[i]));
        else
            json_array_append(passed, json_array_get(question->nodes, i));
    }
    bool is_whole = question->has_whole_nodes;
    return json_pack("{so so}", is_whole ? "Nodes" : "NodeNames",
                     is_whole ? json_pack("{so}", "items", passed) : passed,
                     "FailedAndUnresolvableNodes", refused);
}

json_t *extender_answer_scores(const ExtenderQuestion *question, const int *scores)
{
    json_t *answer = json_array();
    for (size_t i = 0; i < question->count; i++)
        json_array_append_new(answer,
                              json_pack("{ss si}", "Host", question->names[i], "Score", scores[i]));
    return answer;
}
