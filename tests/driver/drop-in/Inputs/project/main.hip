int answer();
int main() { return answer(); }
