{{- /* Renders nothing. Helm goes through templates in reverse order of name, so these messages come first. */}}
{{- $values := .Values.AsMap }}

{{- range $component, $leastMi := dict "agent" 40 "apiserver" 96 "controller" 96 }}
{{- $path := printf "resources.%s.resources.limits" $component }}
{{- $limits := dig "resources" $component "resources" "limits" dict $values | default dict }}
{{- if and $limits.cpu (lt (include "brupop.quantity" $limits.cpu | float64) 0.1) }}
{{- fail (printf "%s.cpu is %v, which would starve a Node.js program. Remove that limit from your values, or raise it to 100m or more. When upgrading from upstream, use --reset-then-reuse-values in place of --reuse-values." $path $limits.cpu) }}
{{- end }}
{{- if and $limits.memory (lt (include "brupop.quantity" $limits.memory | float64) (mulf $leastMi 1048576)) }}
{{- fail (printf "%s.memory is %v, too little for a Node.js program. Remove that limit from your values, or raise it to %dMi or more." $path $limits.memory $leastMi) }}
{{- end }}
{{- end }}

{{- range $path := include "brupop.requiredValues" . | fromYamlArray }}
{{- $value := $values }}
{{- range splitList "." $path }}
{{- if kindIs "map" $value }}{{ $value = index $value . }}{{ end }}
{{- end }}
{{- if kindIs "invalid" $value }}
{{- fail (printf "%s has no value. A key with nothing after it erases the chart's default: remove it or fill it in. When upgrading from upstream, use --reset-then-reuse-values in place of --reuse-values." $path) }}
{{- end }}
{{- end }}

{{- if regexMatch "bottlerocket/bottlerocket-update-operator([:@]|$)" (trim $values.image) }}
{{- fail (printf "image is %s, which holds upstream's programs. Set image to a build of brupop-ts." $values.image) }}
{{- end }}
